package server

import (
	"log/slog"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// scriptedListener fails with each of its errors in turn.
type scriptedListener struct {
	net.Listener
	errs []error
}

func (l *scriptedListener) Accept() (net.Conn, error) {
	err := l.errs[0]
	l.errs = l.errs[1:]
	return nil, err
}

func TestRunningOutOfDescriptorsDoesNotEndTheServer(t *testing.T) {
	script := &scriptedListener{errs: []error{syscall.EMFILE, syscall.ENOMEM, net.ErrClosed}}
	_, err := newClientListener(script, slog.New(slog.DiscardHandler)).Accept()
	require.ErrorIs(t, err, net.ErrClosed)
}
