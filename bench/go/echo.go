// An echo server for the load client, and one that runs beside its clients.

package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"time"
)

const (
	clientCount = 100
	messageSize = 64
	smallBuffer = 512
	// Go sets TCP_NODELAY unasked, and keep-alive too, which costs system calls that no peer makes.
	noKeepAlive = -1
)

func listen() net.Listener {
	config := net.ListenConfig{KeepAlive: noKeepAlive}
	return must(config.Listen(context.Background(), "tcp4", "127.0.0.1:0"))
}

// io.Copy would splice, and so skip the buffer that every other server goes through.
func echo(peer net.Conn, size uint64) {
	defer peer.Close()
	buffer := make([]byte, size)
	for {
		count, err := peer.Read(buffer)
		if err != nil {
			return
		}
		if _, err := peer.Write(buffer[:count]); err != nil {
			return
		}
	}
}

func acceptAll(listener net.Listener, bufferSize uint64) {
	for {
		go echo(must(listener.Accept()), bufferSize)
	}
}

func serve(job job) {
	listener := listen()
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	acceptAll(listener, job.count)
}

func converse(address string, rounds uint64) {
	dialer := net.Dialer{KeepAlive: noKeepAlive}
	server := must(dialer.Dial("tcp4", address))
	defer server.Close()
	message := make([]byte, messageSize)
	reply := make([]byte, messageSize)
	for round := uint64(0); round < rounds; round++ {
		binary.LittleEndian.PutUint64(message, round)
		binary.LittleEndian.PutUint64(message[messageSize-8:], ^round)
		must(server.Write(message))
		must(io.ReadFull(server, reply))
		check(bytes.Equal(message, reply), "a reply is wrong")
	}
}

func timeCores(job job) float64 {
	runtime.GOMAXPROCS(int(job.size))
	rounds := roundsOf(job.count, clientCount)
	start := time.Now()
	listener := listen()
	go acceptAll(listener, smallBuffer)
	var clients sync.WaitGroup
	clients.Add(clientCount)
	for left := clientCount; left > 0; left-- {
		go func() {
			defer clients.Done()
			converse(listener.Addr().String(), rounds)
		}()
	}
	clients.Wait()
	return timeEach(start, rounds*clientCount)
}
