package confine

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets into the kernel's struct seccomp_data.
const (
	callOffset   = 0
	archOffset   = 4
	firstArgLow  = 16
	secondArgLow = 24
)

// newFilter returns the seccomp program for p. It closes what neither
// namespaces nor Landlock close: kinds of socket, and calls that go around them.
func newFilter(p Policy) ([]bpf.RawInstruction, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("no system call filter for %s", runtime.GOARCH)
	}
	allow := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	deny := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT)} // see SocketRefused
	absent := bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

	// The 32-bit and x32 interfaces number their calls differently.
	const x32 = 1 << 30
	program := []bpf.Instruction{
		load(archOffset), bpf.JumpIf{Val: arch, SkipTrue: 1}, absent,
		load(callOffset), bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32, SkipTrue: 1}, absent,
	}
	for _, call := range []uint32{
		unix.SYS_IO_URING_SETUP, // makes sockets without socket(2)
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	} {
		program = append(program, bpf.JumpIf{Val: call, SkipFalse: 1}, absent)
	}
	// only allows a call when what the instructions load is among the values.
	only := func(call uint32, values []uint32, argument ...bpf.Instruction) {
		for _, value := range values {
			argument = append(argument, bpf.JumpIf{Val: value, SkipFalse: 1}, allow)
		}
		program = append(program, bpf.JumpIf{Val: call, SkipFalse: uint8(len(argument) + 1)})
		program = append(append(program, argument...), deny)
	}
	var families []uint32
	if p.Network || p.Namespaces {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	}
	if hostSocketsHidden(p) {
		families = append(families, unix.AF_UNIX)
	} else {
		// One of a datagram pair could still send to any named socket.
		only(unix.SYS_SOCKETPAIR, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET},
			load(secondArgLow), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: 0xf})
	}
	only(unix.SYS_SOCKET, families, load(firstArgLow))
	return bpf.Assemble(append(program, allow))
}

// hostSocketsHidden reports whether the host's Unix sockets, both named and
// abstract, are out of reach even for a command that can make one.
func hostSocketsHidden(p Policy) bool {
	named := p.Namespaces || p.Landlock >= landlockSockets
	abstract := p.Namespaces && !p.Network || p.Landlock >= landlockScopes
	return named && abstract
}

// loadFilter applies a program to the calling thread.
func loadFilter(program []bpf.RawInstruction) error {
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return errno
	}
	return nil
}
