package logline

// Format names the encoder that wrote a line. The names are stored and shown.
type Format string

// The formats. Text of no known layout has the zero Format.
const (
	ZapJSON        Format = "zap-json"
	ZapConsole     Format = "zap-console"
	Klog           Format = "klog"
	KlogStructured Format = "klog-structured"
	KlogJSON       Format = "klog-json"
	Klogr          Format = "klogr"
	LogrusText     Format = "logrus-text"
	LogrusTerminal Format = "logrus-terminal"
	LogrusJSON     Format = "logrus-json"
	SlogText       Format = "slog-text"
	SlogJSON       Format = "slog-json"
	Logfmt         Format = "logfmt"
	Zerolog        Format = "zerolog"
	ECS            Format = "ecs"
	Knative        Format = "knative"
	OtherJSON      Format = "json"
	// Event is a Kubernetes event with no other layout around it.
	Event Format = "event"
	// Plain is Go's log package, or any text that opens with a time or a marked level.
	Plain Format = "plain"
)

// IsKlog reports whether the format is one that only Kubernetes' own libraries write.
func (f Format) IsKlog() bool { return f == Klog || f == KlogStructured || f == KlogJSON || f == Klogr }

// IsZap reports whether zap wrote the format, and so may have sampled it.
func (f Format) IsZap() bool { return f == ZapJSON || f == ZapConsole || f == Knative }
