package cli

import "fmt"

// The versions that the command lines and the proxy's lists are tested with.
// To move on, change these and the checksums (npm view PACKAGE@VERSION
// dist.integrity), and run this package's tests with AUTOPILOT_TEST_CLIS=1.
const (
	claudeVersion = "2.1.358"
	codexVersion  = "0.177.4"
)

func pinned(name, goos, goarch string) (build, bool) {
	platform := goos + "-" + map[string]string{"amd64": "x64", "arm64": "arm64"}[goarch]
	integrity, ok := map[string]string{
		"claude linux-x64":    "sha512-hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==",
		"claude linux-arm64":  "sha512-Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==",
		"claude darwin-x64":   "sha512-4+KFh39Rxp5rUTftGUZS4abMb0rtfyhvRVd/6NWoktIBsE+lmfMMVMmGipq1NKS+oUIRRyvpqfkBM54PYA9quw==",
		"claude darwin-arm64": "sha512-ygAGn2BPSlrr3kACiuPG5P3keIb4MEJaUFVWIdquH2Y+3cTrIwWKCowp1HqBfQi3UUS+q0YCMK0v3LqucM0Q2A==",
		"codex linux-x64":     "sha512-DRvCCqRt4krDATyxcEYVHHniCshGkSlDOAyZXp0APe1y9F3ZFlDnNKZSnGVtQVUPhjR/h5t4GeT8jCp/kUnfFw==",
		"codex linux-arm64":   "sha512-vjnkpPe0ZsQRgJSin3gjQ7pxkwXwjNKl6JCVna1aATurelz76ezktRGvjhkZY+T8GK/bGsjFiBgVAtOXt1nM1Q==",
		"codex darwin-x64":    "sha512-bOV0V5q7fUYrZngA2WTbhifGigA1OR4ihub5oBkiokG8uBtoeBoZm7cg4icYQPhqpcB/tuR2doKMa9xZKSFpuQ==",
		"codex darwin-arm64":  "sha512-3oTLmYi96o82dAFaxdxj0k1csY1Jw4if54aIrYUB1rE5UWNPv/mLzCQW9R4HjsVkuAOn4PUltYc41IJMDBh/9Q==",
	}[name+" "+platform]
	if name == "claude" {
		tarball := fmt.Sprintf("@anthropic-ai/claude-code-%s/-/claude-code-%[1]s-%s.tgz", platform, claudeVersion)
		return build{tarball, integrity, []string{"claude"}}, ok
	}
	tarball := fmt.Sprintf("@openai/codex/-/codex-%s-%s.tgz", codexVersion, platform)
	return build{tarball, integrity, []string{"codex", "codex-code-mode-host", "rg"}}, ok
}
