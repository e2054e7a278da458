package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

var legendLabel = regexp.MustCompile(`{{(\w+)}}`)

// promAPI is the base URL of a Prometheus, which it asks as Grafana does.
type promAPI string

// series returns the labels of a series that has a number, and all that the legend shows.
func (p promAPI) series(expr string, instant bool, legend string) (map[string]string, error) {
	path, params := "query", url.Values{"query": {expr}}
	if now := time.Now().Unix(); !instant {
		path, params = "query_range", url.Values{"query": {expr}, "start": {fmt.Sprint(now - 10)}, "end": {fmt.Sprint(now)}, "step": {"1"}}
	}
	var data struct {
		Result []struct {
			Metric map[string]string  `json:"metric"`
			Value  *model.SamplePair  `json:"value"`
			Values []model.SamplePair `json:"values"`
		} `json:"result"`
	}
	if err := p.get(path, params, &data); err != nil {
		return nil, err
	}
	for _, series := range data.Result {
		for _, label := range legendLabel.FindAllStringSubmatch(legend, -1) {
			if series.Metric[label[1]] == "" {
				return nil, fmt.Errorf("%v lacks the legend's %s", series.Metric, label[0])
			}
		}
		if series.Value != nil {
			series.Values = append(series.Values, *series.Value)
		}
		if slices.ContainsFunc(series.Values, func(s model.SamplePair) bool { return !math.IsNaN(float64(s.Value)) }) {
			return series.Metric, nil
		}
	}
	return nil, errors.New("no data")
}

func (p promAPI) get(path string, params url.Values, data any) error {
	client := http.Client{Timeout: 10 * time.Second}
	response, err := client.Get(string(p) + "/api/v1/" + path + "?" + params.Encode())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := struct {
		Data  any    `json:"data"`
		Error string `json:"error"`
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		return errors.Join(fmt.Errorf("%s: %s", response.Status, answer.Error), err)
	}
	return nil
}
