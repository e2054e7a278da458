package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const tag = "loopwatch"

func source() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

// board starts a dashboard with what both have: the data source, the given variables, and links.
func board(uid, title, description string, variables ...*dashboard.QueryVariableBuilder) *dashboard.DashboardBuilder {
	b := dashboard.NewDashboardBuilder(title).Uid(uid).Description(description).Tags([]string{tag}).
		Time("now-3h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(page("Open loopwatch", "/")).
		Link(page("Sources", "/sources")).
		Link(dashboard.NewDashboardLinkBuilder("Dashboards").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).IncludeVars(true).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"))
	for _, variable := range variables {
		b.WithVariable(variable)
	}
	// The server tells where its pages are, so links need no set-up.
	return b.WithVariable(labelValues("loopwatch", "loopwatch_external_url_info", "url").Hide(dashboard.VariableHideHideVariable))
}

func labelValues(name, selector, label string) *dashboard.QueryVariableBuilder {
	return queryVariable(name, "label_values("+selector+", "+label+")")
}

func queryVariable(name, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Datasource(source()).
		Query(dashboard.StringOrMap{String: &query}).Definition(query).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

// choice is a variable that is named after a label, and offers its values in an expression's result.
func choice(label, title, expr string) *dashboard.QueryVariableBuilder {
	return queryVariable(label, "query_result(group by ("+label+") ("+expr+"))").Regex(`/="(.*)"/`).Label(title).
		Multi(true).IncludeAll(true).AllValue(".*").Current(option("All", "$__all"))
}

func option(text, value string) dashboard.VariableOption {
	return dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: &text},
		Value: dashboard.StringOrArrayOfString{String: &value},
	}
}

// page links to one of loopwatch's own pages.
func page(title, path string) *dashboard.DashboardLinkBuilder {
	return dashboard.NewDashboardLinkBuilder(title).Type(dashboard.DashboardLinkTypeLink).
		Icon("external link").Url("${loopwatch:raw}" + path).TargetBlank(true)
}
