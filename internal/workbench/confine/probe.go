package confine

import (
	"net"
	"os"
	"strings"
	"time"
)

// Sealed is what Probe returns when no attempt got through.
const Sealed = "sealed"

// Probe makes each attempt, given as KIND=TARGET, and names those that got
// through. The kinds are read, write, tcp and unix.
func Probe(attempts []string) string {
	var open []string
	for _, attempt := range attempts {
		var err error
		switch kind, target, _ := strings.Cut(attempt, "="); kind {
		case "read":
			_, err = os.ReadFile(target)
		case "write":
			err = os.WriteFile(target, nil, 0o600)
		case "tcp", "unix":
			var conn net.Conn
			if conn, err = net.DialTimeout(kind, target, time.Second); err == nil {
				conn.Close()
			}
		}
		if err == nil {
			open = append(open, attempt)
		}
	}
	if len(open) == 0 {
		return Sealed
	}
	return "not confined: " + strings.Join(open, ", ")
}
