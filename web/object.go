package web

import (
	"net/http"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

type objectPage struct {
	query.ObjectDetail
	View      view
	Chart     chart
	Incidents query.Page[model.Incident]
	Lines     lineGroups
	LogsLink  string
}

func (p *Pages) object(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	var page objectPage
	if page.View, err = p.viewOf(r, allTime); err != nil {
		return err
	}
	if page.ObjectDetail, err = p.store.Object(r.Context(), id, page.View.Since); err != nil {
		return err
	}
	page.View.Filter = query.ForObject(id)
	if page.Incidents, err = p.store.Incidents(r.Context(), page.View.page(query.IncidentList, "incidents", othersShown)); err != nil {
		return err
	}
	page.Lines = groupLines(page.Timeline.Lines)
	page.Chart = drawTimeline(page.Timeline, page.Lines)
	page.LogsLink = p.logsURL.link(page.ObjectSummary, page.Timeline, p.now())
	p.render(w, r, http.StatusOK, "object.html", page)
	return nil
}

// lineGroup holds the raw lines of one kind, such as failures.
type lineGroup struct {
	Name  string
	Lines []model.Evidence
}

type lineGroups []lineGroup

// Has reports whether there are lines to link to.
func (groups lineGroups) Has(name string) bool {
	return slices.ContainsFunc(groups, func(group lineGroup) bool { return group.Name == name })
}

// groupLines puts what went wrong first, and within a group the latest line.
func groupLines(lines []model.TimelineLine) lineGroups {
	groups := lineGroups{{Name: "failures"}, {Name: "conflicts"}, {Name: "passes"}, {Name: "writes"}, {Name: "snapshots"}}
	for _, line := range slices.Backward(lines) {
		at := slices.IndexFunc(groups, func(group lineGroup) bool { return group.Name == groupOf(line.Event) })
		groups[at].Lines = append(groups[at].Lines, line.Evidence)
	}
	return slices.DeleteFunc(groups, func(group lineGroup) bool { return len(group.Lines) == 0 })
}

func groupOf(event string) string {
	switch event {
	case model.ActionFailure.String(), model.ActionError.String(), model.ActionTerminal.String(), model.ActionPanic.String():
		return "failures"
	case model.ActionConflict.String(), model.ActionRejection.String():
		return "conflicts"
	case model.ActionWrite.String(), model.ActionDeleted.String():
		return "writes"
	case model.ActionSnapshot.String():
		return "snapshots"
	default:
		return "passes"
	}
}
