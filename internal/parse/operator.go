package parse

import (
	"github.com/cespare/xxhash/v2"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/model"
)

// takeOperator files an operator's status with the signs in its log. The line counts for the scan
// that sent it, so that it cannot pass for a line of that log.
func (p *Parser) takeOperator(record *intake.Record) {
	status, err := operator.ReadLine(record.Text)
	if err != nil {
		p.Skip(intake.Malformed)
		return
	}
	source := model.NewSource(model.Source{
		Name: status.Workload, Operator: status.Workload,
		Namespace: status.Namespace, Pod: status.Pod, Container: status.Container, Image: status.Image,
	})
	parts := signatureParts{action: model.ActionSign, phrase: []byte(model.SignStatus), operator: status.Workload}
	object := p.addObservation(parts, model.Type{Kind: model.OperatorKind}, source.Workload().Key(), model.Observation{
		Time: status.At, Order: int64(status.At), Line: xxhash.Sum64(status.Line()), Source: source,
		Text: bounded([]byte(status.Describe()), model.MaxText), Detail: &model.Detail{Operator: &status.OperatorStatus},
	})
	p.countCluster(record, model.FormatSnapshot, []*model.Object{object}, status.At)
}
