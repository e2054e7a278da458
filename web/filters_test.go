package web

import (
	"html"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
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
		if got := (sourceRow{Source: source}).Link(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
