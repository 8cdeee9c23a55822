package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// input is a file that counts the bytes taken from it.
type input struct {
	io.ReadCloser
	name string
	size int64 // 0 if unknown
	read atomic.Int64
}

func openInput(ctx context.Context, path string, stdin io.Reader) (*input, error) {
	if path == "-" {
		return &input{ReadCloser: interruptible(ctx, io.NopCloser(stdin)), name: "standard input"}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = fmt.Errorf("%s is a folder; import its files one by one", path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if !info.Mode().IsRegular() {
		return &input{ReadCloser: interruptible(ctx, file), name: path}, nil
	}
	return &input{ReadCloser: file, name: path, size: info.Size()}, nil
}

func (i *input) Read(p []byte) (int, error) {
	n, err := i.ReadCloser.Read(p)
	i.read.Add(int64(n))
	return n, err
}

// interruptible stops waiting for a silent terminal or pipe when ctx ends.
func interruptible(ctx context.Context, source io.ReadCloser) io.ReadCloser {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, source)
		writer.CloseWithError(errors.Join(err, source.Close()))
	}()
	return reader
}
