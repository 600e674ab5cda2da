package controlplane

import (
	"context"
	"errors"
	"log/slog"
	"syscall"
	_ "unsafe" // for go:linkname

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// storeClientLogger is the logger of the API server's etcd clients. It warns of every cancelled
// request, up to a hundred times, and Kubernetes has no setting for it.
//
//go:linkname storeClientLogger k8s.io/apiserver/pkg/storage/storagebackend/factory.etcd3ClientLogger
var storeClientLogger *zap.Logger

// storeLogger puts etcd's errors, and no more, in the process's log.
func storeLogger() *zap.Logger { return zap.New(storeCore{zap.ErrorLevel}) }

type storeCore struct{ zapcore.LevelEnabler }

func (c storeCore) With([]zapcore.Field) zapcore.Core { return c }
func (storeCore) Sync() error                         { return nil }

func (c storeCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return checked.AddCore(entry, c)
}

func (storeCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	record, values := slog.NewRecord(entry.Time, slog.LevelError, entry.Message, 0), zapcore.NewMapObjectEncoder()
	record.Add("logger", "etcd")
	for _, field := range fields {
		field.AddTo(values)
		record.Add(field.Key, values.Fields[field.Key])
		// Something else can fill the disk between a write's check and its commit, and etcd then ends the process.
		if err, _ := field.Interface.(error); errors.Is(err, syscall.ENOSPC) {
			record.Add("advice", "the disk is full; nothing that was acknowledged is lost, so free some space and start again")
		}
	}
	return logHandler.Handle(context.Background(), record)
}
