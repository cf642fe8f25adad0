package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
)

// listen serves a handler on loopback until the row ends, and returns its address.
func (b *B) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// leanClient sends ready-made requests on one connection. An http.Client costs
// more than a server does, and would hide the difference between two of them.
type leanClient struct {
	conn   net.Conn
	reader *bufio.Reader
	body   bytes.Buffer // of the last response
}

func (b *B) dial(addr string, count int) []*leanClient {
	clients := make([]*leanClient, count)
	for i := range clients {
		conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", addr)
		b.Must(err)
		b.Cleanup(func() { b.Must(conn.Close()) })
		clients[i] = &leanClient{conn: conn, reader: bufio.NewReader(conn)}
	}
	return clients
}

// send returns the headers of a 200, and an error for any other status.
func (c *leanClient) send(request []byte) (http.Header, error) {
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err := io.Copy(&c.body, response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d: %.300s", response.StatusCode, &c.body)
	}
	return response.Header, nil
}
