// Command dial stands in for curl, which a workbench may lack: dial NETWORK ADDRESS PATH.
// It succeeds if the other side answers 200.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
)

func main() {
	conn, err := net.Dial(os.Args[1], strings.TrimPrefix(os.Args[2], "unix://"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintf(conn, "GET /%s HTTP/1.0\r\n\r\n", os.Args[3])
	if reply, err := io.ReadAll(conn); !strings.Contains(string(reply), " 200 ") {
		log.Fatalf("%q, %v", reply, err)
	}
}
