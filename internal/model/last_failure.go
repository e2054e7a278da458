package model

import "encoding/json"

// LastFailure is a failed pass that no later evidence has shown to be over. It is stored as
// JSON, with its times in nanoseconds, since they may have no date.
type LastFailure struct {
	At Time
	// Until is how long its source must go on logging, with no word of the object, for it to lapse.
	Until Time
	Error string
	// Passes failed in a row. TooFew tells that an error loop takes more.
	Passes int64
	TooFew bool
	// Condition is set, as in "Degraded=True", if it is status that tells of the failure. At is then when that was seen.
	Condition string
	// Warning is set to its reason if it is a Warning Event with no count that tells of the failure.
	Warning string
}

// storedFailure is a [LastFailure] in JSON.
type storedFailure struct {
	At        int64  `json:"at"`
	Until     int64  `json:"until"`
	Error     string `json:"error"`
	Passes    int64  `json:"passes"`
	TooFew    bool   `json:"too_few"`
	Condition string `json:"condition,omitempty"`
	Warning   string `json:"warning,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (f LastFailure) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedFailure{int64(f.At), int64(f.Until), f.Error, f.Passes, f.TooFew, f.Condition, f.Warning})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *LastFailure) UnmarshalJSON(data []byte) error {
	var stored storedFailure
	err := json.Unmarshal(data, &stored)
	*f = LastFailure{Time(stored.At), Time(stored.Until), stored.Error, stored.Passes, stored.TooFew, stored.Condition, stored.Warning}
	return err
}
