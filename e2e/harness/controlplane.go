package harness

// StartControllers runs kube-controller-manager and kube-scheduler, and returns the first. Neither
// listens on a port.
func (c *Cluster) StartControllers() *Process {
	c.t.Helper()
	start := func(program string, args ...string) *Process {
		args = append(args, "--kubeconfig", c.Kubeconfig("system:"+program), "--secure-port=0", "--v=2")
		process := Start(c.t, []string{"TZ=UTC"}, Required(c.t, program), args...)
		c.t.Cleanup(process.Kill) // They do not exit with 0 on SIGTERM.
		return process
	}
	start("kube-scheduler")
	return start("kube-controller-manager",
		"--use-service-account-credentials", // One user for each controller, as kubeadm sets it up.
		"--node-monitor-grace-period=1h",    // The stand-in kubelet sends no heartbeats.
		"--flex-volume-plugin-dir", c.t.TempDir())
}
