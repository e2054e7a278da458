package parse

import "github.com/loopwatch/loopwatch/internal/model"

// This file holds what Go, client-go and controller-runtime write about the process itself.

// signOpening begins a message, in lower case.
type signOpening struct {
	text string
	sign model.Sign
	// everyday marks words that any program may use. They count only in a controller's line.
	everyday bool
}

// signOpenings are grouped by first byte. The first that fits wins, and one with no sign
// marks a line that tells nothing.
var signOpenings = groupByFirstByte([]signOpening{
	{text: "starting manager", sign: model.SignStart},
	{text: awaitingLease, sign: model.SignCandidacy},

	{text: "stopping and waiting for non leader election runnables", sign: model.SignStop},
	{text: "stopping and waiting for leader election runnables", sign: model.SignStop},
	{text: "shutting down", sign: model.SignStop, everyday: true},
	{text: "shutdown signal received", sign: model.SignStop, everyday: true},
	{text: "received sigterm", sign: model.SignStop, everyday: true},
	{text: "received signal", sign: model.SignStop, everyday: true},
	{text: "received termination", sign: model.SignStop, everyday: true},
	{text: "error received after stop sequence was engaged"},

	{text: "problem running manager", sign: model.SignExit},
	{text: "failed to run manager", sign: model.SignExit},
	{text: "manager exited non-zero", sign: model.SignExit},
	{text: "unable to start manager", sign: model.SignExit},
	{text: "failed to start manager", sign: model.SignExit},
	{text: "unable to create controller", sign: model.SignExit, everyday: true},
	{text: "failed to create controller", sign: model.SignExit, everyday: true},
	// These two follow from a refused list or a missing CRD, which has lines of its own.
	{text: "could not wait for cache to sync"},
	{text: "failed to get informer from cache", sign: model.SignMissingCRD},

	{text: "error retrieving resource lock", sign: model.SignLeaseError},
	{text: "error retrieving lease lock", sign: model.SignLeaseError},
	{text: "error initially creating leader election record", sign: model.SignLeaseError},
	{text: "error initially creating lease lock", sign: model.SignLeaseError},
	{text: "failed to update lock", sign: model.SignLeaseError, everyday: true},
	{text: "failed to update lease", sign: model.SignLeaseError, everyday: true},
	{text: "failed to renew lease", sign: model.SignLeaseLost},
	{text: leaseLost, sign: model.SignLeaseLost},
	{text: "leaderelection lost", sign: model.SignLeaseLost},

	{text: "if kind is a crd, it should be installed", sign: model.SignMissingCRD},
	{text: "waited for", sign: model.SignThrottled},
	{text: "waited before sending request", sign: model.SignThrottled},
	{text: "throttling request took", sign: model.SignThrottled},
})

const (
	leaseLost = "leader election lost"
	// reflectorFile is where client-go lists and watches.
	reflectorFile = "reflector.go:"
	// cancelled is the error of whatever a shutdown interrupts.
	cancelled = "context canceled"
	// ownThrottling tells client-go's rate limiter from the API server's. Older versions log only the former.
	ownThrottling, oldThrottling = "client-side throttling", "throttling request took"
)

var (
	// crashOpenings begin what the Go runtime prints as it ends the process.
	crashOpenings = asBytes("panic: ", "fatal error: ")
	// watchFailures are in a reflector's errors, whatever the case of their first letter.
	watchFailures = asBytes("ailed to watch", "ailed to list *")
	refusals      = asBytes(" is forbidden: User ")
	unknownKinds  = asBytes("no matches for kind", "the server could not find the requested resource")
	// reflectorTraces are the reflector's file, and the Go type that it names.
	reflectorTraces = asBytes(reflectorFile, "ailed to watch *", "ailed to list *")
	// operatorWords in the name of a logger or a file point at an operator.
	operatorWords = asBytes("controller", "econcil", "operator", "k8s.io/")
	// requeueWords show a work queue, whatever the case of their first letter.
	requeueWords = asBytes("equeu", "e-queu")
	// kubernetesTraces in an error or a stack trace show a client of the API server.
	kubernetesTraces = asBytes("k8s.io/", "failed calling webhook", " is forbidden: User ", "no matches for kind")
)

func asBytes(texts ...string) (converted [][]byte) {
	for _, text := range texts {
		converted = append(converted, []byte(text))
	}
	return converted
}

func groupByFirstByte(openings []signOpening) (groups [256][]signOpening) {
	for _, opening := range openings {
		groups[opening.text[0]] = append(groups[opening.text[0]], opening)
	}
	return groups
}
