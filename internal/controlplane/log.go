package controlplane

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

var stopping atomic.Bool

// MuteLibraries drops Kubernetes' errors from now on. A process on its way down calls it before it
// stops its controllers, which report all that was cut short. A plane calls it as it stops.
func MuteLibraries() { stopping.Store(true) }

// LibraryLevel is the one from which a log also has what libraries say besides errors. Their
// own verbose levels stay off, since some of those quote requests.
const LibraryLevel slog.Level = -2

var logHandler slog.Handler = slog.NewTextHandler(os.Stderr, nil)

// LogTo replaces the default log, which is text on standard error. It must be called before anything starts.
func LogTo(handler slog.Handler) {
	logHandler = handler
	routeLogs()
}

// routeLogs sends to the log all that Atoll's packages say, and as a rule only the errors of libraries.
func routeLogs() {
	storeClientLogger = storeLogger()
	handler := logHandler
	klog.SetLoggerWithOptions(logr.FromSlogHandler(quiet{handler}),
		klog.ContextualLogger(true),
		// Unstructured lines come this way, because a logger is told of fatal ones as mere information.
		klog.WriteKlogBuffer(func(line []byte) {
			_, text, _ := bytes.Cut(bytes.TrimSpace(line), []byte("] "))
			if fatal := line[0] == 'F'; fatal || line[0] == 'E' && worthShowing(string(text)) {
				_ = handler.Handle(context.Background(), slog.NewRecord(time.Now(), slog.LevelError, string(text), 0))
			}
		}))
}

// quiet tells Atoll's records from a library's by their caller, since both find the same logger in a context.
type quiet struct{ slog.Handler }

func (q quiet) Handle(ctx context.Context, record slog.Record) error {
	caller, _ := runtime.CallersFrames([]uintptr{record.PC}).Next()
	ours := strings.HasPrefix(caller.Function, "atoll.dev/")
	if ours || record.Level >= slog.LevelError && worthShowing(describe(record)) || record.Level == slog.LevelInfo && q.Enabled(ctx, LibraryLevel) {
		return q.Handler.Handle(ctx, record)
	}
	return nil
}

func (q quiet) WithAttrs(attrs []slog.Attr) slog.Handler { return quiet{q.Handler.WithAttrs(attrs)} }

func (q quiet) WithGroup(name string) slog.Handler { return quiet{q.Handler.WithGroup(name)} }

func describe(record slog.Record) string {
	text := record.Message
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	return text
}

// harmless lists parts of library errors that call for no action.
var harmless = []string{
	// A client went away.
	"context canceled",
	// Said by a controller that is stopped as it starts. It has no time limit.
	"timed out waiting for caches to sync",
	// Said at every start, of an optional file about metrics.
	"The manifest file is empty",
	// Said on a first start, by controllers that retry until the namespace is made.
	`namespaces "kube-system" not found`,
	// The garbage collector never stops watching a kind, even when its CRD is gone.
	"the server could not find the requested resource",
}

func worthShowing(libraryError string) bool {
	for _, part := range harmless {
		if strings.Contains(libraryError, part) {
			return false
		}
	}
	return !stopping.Load()
}
