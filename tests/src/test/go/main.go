// Uses a cluster through go-zookeeper. ForeignClient.java describes the steps.
package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func check(holds bool, what string) {
	if !holds {
		log.Fatal("wrong ", what)
	}
}

// go-zookeeper dials resolved addresses, and the certificate is checked against what is dialled.
type hostNames struct {
	names []string
	tries int
	next  int
}

func (h *hostNames) Init(names []string) error { h.names = names; return nil }
func (h *hostNames) Len() int                  { return len(h.names) }
func (h *hostNames) Connected()                { h.tries = 0 }
func (h *hostNames) Next() (string, bool) {
	h.next, h.tries = h.next+1, h.tries+1
	return h.names[h.next%len(h.names)], h.tries > 1 && (h.tries-1)%len(h.names) == 0
}

func connectWithTLS(hosts []string, dir string) (*zk.Conn, <-chan zk.Event, error) {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(dir + "/ca.pem")))
	config.Certificates = []tls.Certificate{must(tls.LoadX509KeyPair(dir+"/cert.pem", dir+"/key.pem"))}
	if len(os.Args) > 4 && os.Args[4] == "only-hybrid" {
		// X25519MLKEM768, which a module of Go 1.19 must turn on and cannot name.
		os.Setenv("GODEBUG", "tlsmlkem=1")
		config.CurvePreferences = []tls.CurveID{0x11ec}
		config.MinVersion = tls.VersionTLS13
	}
	dial := func(network, address string, timeout time.Duration) (net.Conn, error) {
		return tls.DialWithDialer(&net.Dialer{Timeout: timeout}, network, address, config)
	}
	return zk.Connect(hosts, 30*time.Second, zk.WithDialer(dial), zk.WithHostProvider(&hostNames{}))
}

func main() {
	hosts, root := strings.Split(os.Args[1], ","), os.Args[2]
	var conn *zk.Conn
	var events <-chan zk.Event
	var err error
	if len(os.Args) > 3 {
		conn, events, err = connectWithTLS(hosts, os.Args[3])
	} else {
		conn, events, err = zk.Connect(hosts, 30*time.Second)
	}
	must(conn, err)
	defer conn.Close()
	for (<-events).State != zk.StateHasSession {
	}
	open := zk.WorldACL(zk.PermAll)

	for _, size := range []int{0, 1, 100, 1000, 5000} {
		value := bytes.Repeat([]byte("x"), size)
		path := must(conn.Create(fmt.Sprintf("%s/n%d", root, size), value, 0, open))
		data, stat, err := conn.Get(path)
		check(bytes.Equal(must(data, err), value) && int(stat.DataLength) == size, "data")
	}
	must(conn.Multi(
		&zk.SetDataRequest{Path: root + "/n1", Data: []byte("multi"), Version: 0},
		&zk.CreateRequest{Path: root + "/alive", Acl: open, Flags: zk.FlagEphemeral}))
	children, _, err := conn.Children(root)
	check(len(must(children, err)) == 7, "children")

	_, _, changed, err := conn.GetW(root + "/signal")
	must(changed, err)
	fmt.Println("watching")
	check((<-changed).Type == zk.EventNodeDataChanged, "event")
	_, stat, err := conn.Get(root + "/alive")
	check(must(stat, err).EphemeralOwner == conn.SessionID(), "owner")
}
