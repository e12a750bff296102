package check

import (
	"path"
	"slices"
	"strings"

	"autopilot/gitops"
)

const (
	lockfiles      = `^(go\.(mod|sum)|package-lock\.json|npm-shrinkwrap\.json|\.npmrc|pnpm-lock\.yaml|(yarn|uv|poetry|Cargo|Gemfile|Pipfile|composer)\.lock|Gemfile|Pipfile|gradle\.lockfile|.*requirements.*\.(txt|in))$`
	sensitiveWords = `\b(o?auth[nz2]?|authenticat\w+|authori[sz]\w+|login|passw(or)?ds?|credentials?|jwt|csrf|saml|oidc|rbac|bearer|(api|secret|private) key|(access|refresh) token` +
		`|crypto\w*|(en|de)crypt\w*|[bs]crypt|argon2|pbkdf2|cipher\w*|hmac|hashlib|tls|ssl|x509)\b`
)

// Sensitive reports whether the changes touch authentication, cryptography or
// dependencies. Tests and documents do not count.
func Sensitive(changes []gitops.Change) bool {
	return slices.ContainsFunc(changes, func(c gitops.Change) bool {
		switch name := path.Base(c.Path); {
		case IsTest(c.Path):
			return false
		case matches(lockfiles, name), strings.HasPrefix(c.Path, "requirements/"):
			return true
		case name == "package.json", name == "pyproject.toml", name == "Cargo.toml":
			edits, _ := manifestEdits(c)
			return slices.ContainsFunc(edits, func(e edit) bool {
				return matches(`(?i)dependenc|overrides|resolutions|^patch|\.sources?\b|\.index|\.requires$`, e.key())
			})
		case name == "pom.xml", name == "setup.py", name == "setup.cfg", isGradleFile(c.Path):
			return touches(c, `<(artifactId|[\w.]*version)>|[<>=~]=\s*\d|_requires?\b`) ||
				isGradleFile(c.Path) && !slices.Equal(gradleDependencies(c.Old), gradleDependencies(c.New))
		case isDocument(c.Path):
			return false
		}
		removed, added := changedLines(c)
		// Split camelCase and snake_case, so that checkPassword counts and author does not.
		text := re(`([a-z])([A-Z])|_`).ReplaceAllString(c.Path+"\n"+removed+added, "$1 $2")
		return matches(sensitiveWords, strings.ToLower(text))
	})
}
