package skillcell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Kind tells the caller what it can do about a failure.
type Kind uint8

// The kinds, in the order of failure-kind in skill.wit.
const (
	InvalidInput Kind = iota // The caller should change the input.
	NotFound                 // Something that the input names does not exist.
	Denied                   // The skill lacks a grant.
	Failed                   // No other kind fits.
	TooLarge                 // The job passes a limit.
	Unavailable              // A later try may work.
)

// Errorf makes a [*Failure] of this kind, with a message as from [fmt.Errorf].
func (k Kind) Errorf(format string, args ...any) error {
	return &Failure{k, fmt.Errorf(format, args...)}
}

// Failure is an error with a kind, which it keeps when it is wrapped.
//
// A tool may return any error. One from package os gets the kind that fits it, and others are [Failed].
type Failure struct {
	Kind Kind
	Err  error
}

func (f *Failure) Error() string { return f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }

// asFailure gives an error its kind.
func asFailure(err error) *Failure {
	// Under WASI, "Bad file number" is all that Go has to say about two common mistakes.
	var path *fs.PathError
	if errors.As(err, &path) && path.Err == syscall.EBADF {
		if info, statErr := os.Stat(path.Path); errors.Is(statErr, syscall.EBADF) {
			err = fmt.Errorf("%w (it is outside the call's folders: %w)", err, fs.ErrPermission)
		} else if statErr == nil && info.IsDir() {
			err = fmt.Errorf("%w (%w)", err, syscall.EISDIR)
		}
	}
	return &Failure{kindOf(err), err}
}

func kindOf(err error) Kind {
	var failure *Failure
	if errors.As(err, &failure) {
		return failure.Kind
	}
	is := func(targets ...error) bool {
		for _, target := range targets {
			if errors.Is(err, target) {
				return true
			}
		}
		return false
	}
	switch {
	case is(fs.ErrNotExist):
		return NotFound
	case is(fs.ErrPermission, syscall.EROFS):
		return Denied
	case is(syscall.EINVAL, syscall.EISDIR, syscall.ENOTDIR, syscall.ENAMETOOLONG):
		return InvalidInput
	case is(syscall.EFBIG, syscall.ENOSPC, syscall.EDQUOT, syscall.ENOMEM):
		return TooLarge
	case is(syscall.EBUSY, syscall.ETIMEDOUT):
		return Unavailable
	default:
		return Failed
	}
}
