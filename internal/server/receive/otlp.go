package receive

import (
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// OTLPPath is where OTLP/HTTP exporters send logs unless told otherwise.
const OTLPPath = "/v1/logs"

// The google.rpc.Code values of the refusals.
const (
	codeInvalidArgument  = 3
	codePermissionDenied = 7
	codeUnavailable      = 14
	codeUnauthenticated  = 16
)

// ServeOTLP answers an OTLP/HTTP logs export, in the request's encoding.
func (in *Ingester) ServeOTLP(w http.ResponseWriter, r *http.Request) {
	outcomes, refused := in.serve(w, r, intake.ReadOTLP)
	if refused != nil {
		writeOTLP(w, r, refused.status, newRPCStatus(refused))
		return
	}
	writeOTLP(w, r, http.StatusOK, newExportResponse(outcomes))
}

// otlpMessage is an answer that has both of OTLP's encodings.
type otlpMessage interface{ protobuf() []byte }

func writeOTLP(w http.ResponseWriter, r *http.Request, status int, message otlpMessage) {
	if intake.IsOTLPJSON(r.Header) {
		respond.JSON(w, status, message)
		return
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(message.protobuf()) // It fails only if the client has gone.
}

// exportResponse is an ExportLogsServiceResponse, which is empty on full success.
type exportResponse struct {
	PartialSuccess *partialSuccess `json:"partialSuccess,omitempty"`
}

type partialSuccess struct {
	Rejected int64  `json:"rejectedLogRecords,string"`
	Message  string `json:"errorMessage"`
}

func newExportResponse(outcomes model.Outcomes) exportResponse {
	if outcomes.Malformed+outcomes.TooLarge == 0 {
		return exportResponse{}
	}
	return exportResponse{&partialSuccess{
		Rejected: outcomes.Malformed + outcomes.TooLarge,
		Message:  fmt.Sprintf("skipped %d malformed and %d too large; the rest is stored", outcomes.Malformed, outcomes.TooLarge),
	}}
}

func (e exportResponse) protobuf() []byte {
	if e.PartialSuccess == nil {
		return nil
	}
	inner := numberAndText(uint64(e.PartialSuccess.Rejected), e.PartialSuccess.Message)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), inner)
}

// rpcStatus is a google.rpc.Status.
type rpcStatus struct {
	Code    uint64 `json:"code"`
	Message string `json:"message"`
}

func newRPCStatus(refused *refusal) rpcStatus {
	// A protobuf string has to be UTF-8.
	cause := format.Safe(mask.String(refused.cause))
	message := strings.ToValidUTF8(cause[:min(len(cause), respond.MaxErrorBytes)], "")
	switch refused.status {
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		return rpcStatus{Code: codeUnavailable, Message: message}
	case http.StatusUnauthorized:
		return rpcStatus{Code: codeUnauthenticated, Message: message}
	case http.StatusForbidden:
		return rpcStatus{Code: codePermissionDenied, Message: message}
	}
	return rpcStatus{Code: codeInvalidArgument, Message: message}
}

func (s rpcStatus) protobuf() []byte { return numberAndText(s.Code, s.Message) }

// numberAndText encodes a message whose field 1 is a number and whose field 2 a string.
func numberAndText(number uint64, text string) []byte {
	message := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), number)
	return protowire.AppendString(protowire.AppendTag(message, 2, protowire.BytesType), text)
}
