package logline

// Format is the library and the mode that wrote a line. Each is declared beside its
// decoder. Text of no known layout has the zero Format.
type Format struct {
	// name is stored and shown, so it must never change.
	name      string
	klog, zap bool
}

// String returns the format's name, such as "zap-json".
func (f Format) String() string { return f.name }

// Known reports whether any encoder recognised the line.
func (f Format) Known() bool { return f.name != "" }

// IsKlog reports whether the format is one that only Kubernetes' own libraries write.
func (f Format) IsKlog() bool { return f.klog }

// IsTracing reports whether a Rust program wrote the format.
func (f Format) IsTracing() bool { return f == tracingText || f == tracingJSON }

// IsZap reports whether zap wrote the format, and so may have sampled it.
func (f Format) IsZap() bool { return f.zap }
