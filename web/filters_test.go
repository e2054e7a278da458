package web

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestWhatListsSay(t *testing.T) {
	for path, says := range map[string][]string{
		"/":                                 {"3 of its 9 objects", "was critical", "2 recovered; 1 went silent"},
		"/?q=kiln/one":                      {"Cannot tell: it went silent", "shows nothing wrong with this object"},
		"/incidents?q=kiln/absent":          {"No object with this exact name", "150 incidents"},
		"/incidents?state=open&operator=x":  {`value="open" selected`, `name="operator" value="x"`},
		"/incidents?severity=info,critical": {"<option selected>info,critical"},
		"/incidents?since=9h&until=2h":      {"since: 9h ×", "until: 2h ×"},
		"/incidents?sort=size":              {"is not one of"},
	} {
		page := new(fakeStore).send(t, path, "", "").Body.String()
		for _, want := range says {
			if !strings.Contains(page, want) {
				t.Errorf("%s lacks %q in\n%s", path, want, page)
			}
		}
	}
}

func TestEveryLinkAndFormKeepsTheFilters(t *testing.T) {
	const filters = "?namespace=shop&type=hot-loop"
	targets := regexp.MustCompile(`(?:<a [^>]*href|method="post" action)="(/[^"]*)"[^>]*>([^<]*)`)
	for _, test := range []struct {
		path, form string
		store      fakeStore
	}{
		{path: "/"}, {path: "/", store: fakeStore{allRetired: true}}, {path: "/incidents"}, {path: "/sources"},
		{path: "/incidents/" + one}, {path: "/problems/" + one}, {path: "/objects/" + one}, {path: "/objects/absent"},
		{"/sources/retire", "action=restore", fakeStore{err: store.ErrStalled}},
	} {
		found := targets.FindAllStringSubmatch(test.store.send(t, test.path+filters, test.form, "same-origin").Body.String(), -1)
		if len(found) < 5 {
			t.Errorf("%s has only the links %q", test.path, found)
		}
		for _, link := range found {
			if link[2] != "Clear filters" && (!strings.Contains(link[1], "namespace=shop") || !strings.Contains(link[1], "type=hot-loop")) {
				t.Errorf("%s loses the filters in %s", test.path, link[0])
			}
		}
	}
	if got := new(fakeStore).send(t, "/sources/retire"+filters, "action=restore", "same-origin").Header().Get("Location"); got != "/sources"+filters {
		t.Errorf("restoring a cluster leads to %q", got)
	}
}

func TestFiltersSurviveMovingBetweenPages(t *testing.T) {
	const filters = "?namespace=shop&q=a%26b&range=6h"
	for _, path := range []string{"/", "/incidents", "/sources", "/incidents/" + one, "/problems/" + one, "/objects/" + one} {
		page := html.UnescapeString(new(fakeStore).send(t, path+filters+"&objects-after=more", "", "").Body.String())
		for _, target := range []string{"/", "/incidents", "/sources"} {
			if !strings.Contains(page, `href="`+target+filters+`"`) {
				t.Errorf("%s loses the filters on the way to %s", path, target)
			}
		}
	}
}

func TestFiltersSurviveARedirect(t *testing.T) {
	for _, list := range []string{"/problems/", "/incidents/"} {
		reply := new(fakeStore).send(t, list+"0000000000000002?namespace=shop", "", "")
		if got := reply.Header().Get("Location"); got != list+one+"?namespace=shop" {
			t.Errorf("%s leads to %q", list, got)
		}
	}
}

func TestASourceLinksToWhatItsLogShowed(t *testing.T) {
	for want, source := range map[string]coverage.Source{
		"/?cluster=east&operator=kiln&range=all": {Cluster: "east", Namespace: "works", Name: "kiln"},
		"/?cluster=east&range=all":               {Cluster: "east", Name: "operator.log"},
	} {
		if got := (sourceRow{Source: source}).Link(view{params: url.Values{"q": {"works"}}}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAListByCountsOffersAFixedOrder(t *testing.T) {
	var f fakeStore
	if page := f.send(t, "/?objects-after=more", "", "").Body.String(); !strings.Contains(page, `href="/?objects-order=fixed#objects"`) {
		t.Errorf("no fixed order is offered in\n%s", page)
	}
	page := html.UnescapeString(f.send(t, "/?objects-order=fixed", "", "").Body.String())
	if f.asked.Order != query.ByID || !strings.Contains(page, "/?objects-after=more&objects-order=fixed") {
		t.Errorf("got order %d and\n%s", f.asked.Order, page)
	}
}
