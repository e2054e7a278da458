package server

import (
	"io"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// maskedCore keeps secrets out of the server's own log, whose errors may quote a request
// or the database's URL. It masks before encoding, so that a line stays valid JSON.
type maskedCore struct{ zapcore.Core }

func newMaskedCore(encoder zapcore.Encoder, out io.Writer, level zapcore.Level) zapcore.Core {
	return maskedCore{zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(escapingWriter{out})), level)}
}

func (c maskedCore) With(fields []zap.Field) zapcore.Core {
	return maskedCore{c.Core.With(maskFields(fields))}
}

func (c maskedCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

func (c maskedCore) Write(entry zapcore.Entry, fields []zap.Field) error {
	entry.Message = mask.String(entry.Message)
	return c.Core.Write(entry, maskFields(fields))
}

func maskFields(fields []zap.Field) []zap.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if err, isError := field.Interface.(error); isError {
			field = zap.String(field.Key, err.Error())
		}
		if field.Type == zapcore.StringType {
			fields[i] = zap.String(field.Key, mask.String(field.String))
		}
	}
	return fields
}

// escapingWriter spells out the control characters that zap's encoders let through.
type escapingWriter struct{ out io.Writer }

func (w escapingWriter) Write(line []byte) (int, error) {
	if _, err := w.out.Write(format.EscapeHidden(line)); err != nil {
		return 0, err
	}
	return len(line), nil
}

// printable returns an error's text, masked and safe for a terminal. It keeps line breaks.
func printable(err error) string {
	return string(format.EscapeHidden([]byte(mask.String(err.Error()))))
}
