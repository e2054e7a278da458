// Package duration reads the durations that people type, in flags, the configuration file, the API
// and the pages.
package duration

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/alecthomas/kong"
)

var days = regexp.MustCompile(`[0-9.]+d`)

// Parse is [time.ParseDuration] with days of 24 hours as well: "2d", "1.5d", "1d12h".
func Parse(text string) (time.Duration, error) {
	length, err := time.ParseDuration(days.ReplaceAllStringFunc(text, inHours))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 5m or 2d", text)
	}
	return length, nil
}

func inHours(part string) string {
	count, err := strconv.ParseFloat(part[:len(part)-1], 64)
	if err != nil {
		return part
	}
	return strconv.FormatFloat(count*24, 'f', 15, 64) + "h"
}

// Flags makes every [time.Duration] flag take what [Parse] does.
func Flags() kong.Option {
	return kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("duration", &text); err != nil {
			return err
		}
		length, err := Parse(text)
		target.SetInt(int64(length))
		return err
	}))
}
