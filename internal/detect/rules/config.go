package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Config is the thresholds and exemptions that the rules apply.
type Config struct {
	Thresholds Thresholds
	// Controllers holds complete thresholds for the controllers that have their own.
	Controllers map[string]*Thresholds
	Ignore      []Ignore
}

// Defaults returns the configuration that needs no set-up.
func Defaults() *Config {
	config := &Config{}
	for _, rule := range table {
		rule.hooks.setDefaults(&config.Thresholds)
	}
	return config
}

func (c *Config) thresholdsFor(controller string) *Thresholds {
	if own, found := c.Controllers[controller]; found {
		return own
	}
	return &c.Thresholds
}

// requirement is what one threshold must be. Its key is the path in the configuration file.
type requirement struct {
	key, demand string
	met         bool
}

func positive[T ~int | ~int64 | ~float64](key string, value T) requirement {
	return requirement{key, "must be above zero", value > 0}
}

// Validate names each setting that makes no sense, by its path in the configuration file.
func (c *Config) Validate() error {
	// Each controller's section would repeat a fault in the overall one.
	if err := c.Thresholds.validate("thresholds"); err != nil {
		return err
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(c.Controllers)) {
		faults = append(faults, c.Controllers[name].validate("controllers."+name))
	}
	for i, ignore := range c.Ignore {
		faults = append(faults, ignore.validate(i+1))
	}
	return errors.Join(faults...)
}

func (t *Thresholds) validate(section string) error {
	var faults []error
	for _, rule := range table {
		for _, required := range rule.hooks.requirements(t) {
			if !required.met {
				faults = append(faults, fmt.Errorf("%s.%s %s", section, required.key, required.demand))
			}
		}
	}
	return errors.Join(faults...)
}
