package harness

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
)

// kubeletTime is the layout of the time that a kubelet puts before a line.
const kubeletTime = "2006-01-02T15:04:05.000000000Z07:00"

// LogNode is a Node whose kubelet only serves logs. The API server proxies to it as to a real one.
// A container is named as "NAMESPACE/POD/CONTAINER".
type LogNode struct {
	Name string

	server *httptest.Server
	mu     sync.Mutex
	logs   map[string]*containerFiles
	// changed is closed and replaced at each change.
	changed chan struct{}
}

type containerFiles struct {
	current, previous *logFile
	requests          int
}

type logFile struct {
	lines []stampedLine
	ended bool
}

type stampedLine struct {
	at   time.Time
	text string
}

// StartLogNode registers a Node whose address and kubelet port lead to a TLS server on loopback.
func (c *Cluster) StartLogNode() *LogNode {
	c.t.Helper()
	n := &LogNode{Name: "log-node", logs: map[string]*containerFiles{}, changed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.serve)
	n.server = httptest.NewUnstartedServer(mux)
	n.server.Config.ErrorLog = log.New(io.Discard, "", 0) // CutStreams also cuts handshakes.
	n.server.StartTLS()
	c.t.Cleanup(func() {
		n.CutStreams()
		n.server.Close()
	})
	address := n.server.Listener.Addr().(*net.TCPAddr)
	_, err := typed.NewForConfigOrDie(c.Admin).Nodes().Create(c.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name},
		Status: corev1.NodeStatus{
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.IP.String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(address.Port)}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

// Print adds a line to a container's log. If the container has exited, a new one starts.
func (n *LogNode) Print(container string, at time.Time, text string) {
	n.change(container, func(files *containerFiles) {
		if files.current.ended {
			files.current = &logFile{}
		}
		files.current.lines = append(files.current.lines, stampedLine{at, text})
	})
}

// Exit ends a container. Until the next one starts, its log is both the current and the previous.
func (n *LogNode) Exit(container string) {
	n.change(container, func(files *containerFiles) { files.current.ended, files.previous = true, files.current })
}

// CutStreams closes every connection from the API server.
func (n *LogNode) CutStreams() { n.server.CloseClientConnections() }

// Requests counts the requests for a container's log.
func (n *LogNode) Requests(container string) (count int) {
	n.change(container, func(files *containerFiles) { count = files.requests })
	return count
}

func (n *LogNode) change(container string, change func(*containerFiles)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.logs[container] == nil {
		n.logs[container] = &containerFiles{current: &logFile{}}
	}
	change(n.logs[container])
	close(n.changed)
	n.changed = make(chan struct{})
}

func (n *LogNode) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	var file *logFile
	n.change(strings.TrimPrefix(r.URL.Path, "/containerLogs/"), func(files *containerFiles) {
		files.requests++
		if file = files.current; query.Has("previous") {
			file = files.previous
		}
	})
	if file == nil {
		http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", r.PathValue("container"), r.PathValue("pod")), http.StatusBadRequest)
		return
	}
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime")) // The API server has checked it, if there is one.
	for sent := 0; ; {
		n.mu.Lock()
		lines, ended, changed := file.lines[sent:], file.ended, n.changed
		n.mu.Unlock()
		sent += len(lines)
		for _, line := range lines {
			if line.at.Before(since) {
				continue
			}
			if query.Has("timestamps") {
				fmt.Fprint(w, line.at.Format(kubeletTime), " ")
			}
			fmt.Fprintln(w, line.text)
		}
		if ended || !query.Has("follow") || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
