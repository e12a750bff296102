// Command relay is a model server whose replies are read from files.
//
//	go run ./internal/engine/modeltest/relay FOLDER [PORT]
//
// It listens on loopback and prints its URL, which is the base_url to use.
// Each request appears as FOLDER/N.request.md and says how to answer it.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"autopilot/internal/engine/modeltest"
)

func main() {
	if len(os.Args) < 2 || len(os.Args) > 3 {
		log.Fatal("usage: relay FOLDER [PORT]")
	}
	port := "0"
	if len(os.Args) == 3 {
		port = os.Args[2]
	}
	server, err := modeltest.NewRelay(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, server))
}
