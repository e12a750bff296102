package hooks

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const marker = "# Written by `autopilot hook install`."

const scriptHead = `#!/bin/sh
` + marker + ` Undo it with ` + "`autopilot hook uninstall`" + `.
installed=%s
autopilot=$installed
[ -x "$autopilot" ] || autopilot=$(command -v autopilot) || {
	echo "autopilot: push refused: the hook cannot find $installed, nor autopilot on PATH." >&2
	echo "Install autopilot again, or delete $0; git push --no-verify skips it once." >&2
	exit 1
}
`

const scriptAlone = `exec "$autopilot" %s "$@"
`

// The earlier hook runs second because it may upload, as Git LFS's does. The
// dot keeps the input's last line break.
const scriptChained = `refs=$(cat; echo .)
printf %%s "${refs%%.}" | "$autopilot" %s "$@" || exit
earlier=${0%%/*}/` + keptName + `
[ -x "$earlier" ] || exit 0
printf %%s "${refs%%.}" | %s "$@"
`

// script returns the hook's text. earlier is the hook to run as well, if it exists.
func script(o InstallOptions, earlier string) (string, error) {
	head := fmt.Sprintf(scriptHead, quote(filepath.ToSlash(o.Binary)))
	if !exists(earlier) {
		return head + fmt.Sprintf(scriptAlone, o.arguments()), nil
	}
	call, ok := callEarlier(earlier)
	if !ok {
		return "", fmt.Errorf("%s acts on its own file name, so it cannot be moved aside; make it run `autopilot %s REMOTE URL` with git's input", earlier, o.arguments())
	}
	return head + fmt.Sprintf(scriptChained, o.arguments(), call), nil
}

// callEarlier returns the command that runs the earlier hook. One that serves
// several hooks and goes by its own name must still find that to be pre-push,
// which only a shell can arrange.
func callEarlier(hook string) (command string, ok bool) {
	data, _ := os.ReadFile(hook) // git could not run an unreadable hook either
	if !regexp.MustCompile(`basename[ ("-]+(\$\{?0|\$PROGRAM_NAME|sys\.argv\[0\])|\$\{0##\*/\}`).Match(data) {
		return `"$earlier"`, true
	}
	first, _, _ := strings.Cut(string(data), "\n")
	words := []string{"sh"}
	if interpreter, ok := strings.CutPrefix(first, "#!"); ok {
		words = strings.Fields(interpreter)
	}
	isShell := slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash"}, path.Base(word))
	})
	for _, word := range words {
		command += quote(word) + " "
	}
	return command + `-c '. "${0%/*}/` + keptName + `"' "${0%/*}/` + hookName + `"`, isShell
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
