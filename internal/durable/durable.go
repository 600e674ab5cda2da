// Package durable writes files that outlive a crash of the machine.
package durable

import (
	"errors"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/pkg/v3/ioutil"
)

// Write writes a private file.
func Write(path string, content []byte) error {
	if err := ioutil.WriteAndSyncFile(path, content, fileutil.PrivateFileMode); err != nil {
		return err
	}
	return KeepName(path)
}

// Rename moves a file within its folder.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return KeepName(to)
}

// KeepName syncs the folder that a file has just appeared in.
func KeepName(path string) error {
	folder, err := fileutil.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(fileutil.Fsync(folder), folder.Close())
}
