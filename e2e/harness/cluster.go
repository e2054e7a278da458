package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Cluster is a real kube-apiserver and etcd, at first with no nodes and no controllers.
type Cluster struct {
	// Admin may do anything.
	Admin *rest.Config
	// AuditLog is the file that the API server writes, by default under deploy/audit/policy.yaml.
	AuditLog string

	t           testing.TB
	environment *envtest.Environment
}

// StartCluster starts a cluster that serves the given kinds until the test ends.
func (p Programs) StartCluster(t testing.TB, kinds ...*apiextensions.CustomResourceDefinition) *Cluster {
	t.Helper()
	return StartClusterWithAuditPolicy(t, filepath.Join(p.Root, "deploy", "audit", "policy.yaml"), kinds...)
}

// StartClusterWithAuditPolicy is [Programs.StartCluster] with another policy file.
func StartClusterWithAuditPolicy(t testing.TB, policy string, kinds ...*apiextensions.CustomResourceDefinition) *Cluster {
	t.Helper()
	return StartClusterWithFlags(t, map[string]string{"audit-policy-file": policy}, kinds...)
}

// StartClusterWithFlags gives the API server more flags, which must name an audit policy.
func StartClusterWithFlags(t testing.TB, flags map[string]string, kinds ...*apiextensions.CustomResourceDefinition) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard()) // Without a logger, envtest prints a stack trace.
	c := &Cluster{t: t, AuditLog: filepath.Join(t.TempDir(), "audit.log")}
	apiServer := &envtest.APIServer{Path: Required(t, "kube-apiserver")}
	apiServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("kubelet-preferred-address-types", "InternalIP").
		Set("audit-log-path", c.AuditLog)
	for name, value := range flags {
		apiServer.Configure().Set(name, value)
	}
	c.environment = &envtest.Environment{
		// This is set explicitly, so that no environment variable can lead to a real cluster.
		UseExistingCluster:       new(false),
		ControlPlane:             envtest.ControlPlane{APIServer: apiServer, Etcd: &envtest.Etcd{Path: Required(t, "etcd")}},
		CRDInstallOptions:        envtest.CRDInstallOptions{CRDs: kinds, MaxTime: waitTimeout},
		ControlPlaneStartTimeout: waitTimeout,
		ControlPlaneStopTimeout:  waitTimeout,
	}
	t.Cleanup(func() {
		if err := c.environment.Stop(); err != nil {
			t.Errorf("stop the cluster: %v", err)
		}
	})
	var err error
	if c.Admin, err = c.environment.Start(); err != nil {
		t.Fatalf("start the cluster: %v", err)
	}
	return c
}

// Kubeconfig returns the path of a kubeconfig for a new user, who may do anything.
func (c *Cluster) Kubeconfig(user string) string {
	c.t.Helper()
	return c.KubeconfigInGroups(user, "system:masters")
}

// KubeconfigInGroups returns the path of a kubeconfig for a new user, who has only the rights that
// are bound to the name or the groups.
func (c *Cluster) KubeconfigInGroups(user string, groups ...string) string {
	c.t.Helper()
	added, err := c.environment.AddUser(envtest.User{Name: user, Groups: groups}, nil)
	if err != nil {
		c.t.Fatalf("add the user %s: %v", user, err)
	}
	text, err := added.KubeConfig()
	if err != nil {
		c.t.Fatal(err)
	}
	path := filepath.Join(c.t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

// Install adds kinds to the running cluster, and waits until they are served.
func (c *Cluster) Install(kinds ...*apiextensions.CustomResourceDefinition) {
	c.t.Helper()
	if _, err := envtest.InstallCRDs(c.Admin, envtest.CRDInstallOptions{CRDs: kinds, MaxTime: waitTimeout}); err != nil {
		c.t.Fatalf("install the kinds: %v", err)
	}
}

// InstallFile is Install for the kinds in a manifest.
func (c *Cluster) InstallFile(path string) {
	c.t.Helper()
	read := envtest.CRDInstallOptions{Paths: []string{path}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&read); err != nil || len(read.CRDs) == 0 {
		c.t.Fatalf("found no kind in %s: %v", path, err)
	}
	c.Install(read.CRDs...)
}
