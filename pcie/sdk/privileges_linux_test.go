package sdk

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/gctools/driver"
)

// newSDK writes root's SDK into a folder that anyone may enter, and returns the folder. Its tool says who it is.
func newSDK(t *testing.T) string {
	if !currentPrivileges().maySwitchUser {
		t.Skip("only root can give files to other users")
	}
	dir, err := os.MkdirTemp("/tmp", "sdk-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	shell(t, dir, `chmod 755 .; mkdir -p sdk/bin sdk/lib extra; touch sdk/lib/liba.so.1 extra/libb.so
		printf '#!/bin/sh\necho $(id -u) $(id -G) $SECRET $GCDA_X\n' >sdk/bin/gc-inventory; chmod 755 sdk/bin/*`)
	return dir
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

func TestRootDoesNotLendItsPrivileges(t *testing.T) {
	t.Setenv("SECRET", "secret")
	t.Setenv("GCDA_X", "x")
	const asRoot, asOwner = "root", "61200 65534 x\n"
	for _, c := range []struct{ change, env, want string }{
		{"true", "LD_LIBRARY_PATH=DIR/extra:DIR/absent", asRoot},
		{"chmod 1777 .", "", asRoot},
		{"mv sdk real; ln -s real sdk; chown -h 61200 sdk", "", asRoot},
		{"chown 61200 sdk/bin/gc-inventory", "", asOwner},
		{"chown 61200 .", "", asOwner},
		{"chown 61200 sdk/lib/liba.so.1", "", asOwner},
		{"chown 61200 extra; ln -s ../../extra/libb.so sdk/lib", "", asOwner},
		{"chown 61200 extra; mv sdk/bin/* extra; ln -s ../../extra/gc-inventory sdk/bin", "", asOwner},
		{"chown 61200 extra; mv sdk real; ln -s ../real extra/hop; ln -s extra/hop sdk", "", asOwner},
		{"chmod 1777 .; mv sdk real; ln -s real sdk; chown -h 61200 sdk", "", asOwner},
		{"chown 61200 extra", "LD_LIBRARY_PATH=/usr/lib;$ORIGIN/../../extra", asOwner},
		{"chmod o+w sdk/bin/gc-inventory", "", "any user can write to DIR/sdk/bin/gc-inventory"},
		{"chmod g+w sdk", "", "can write to DIR/sdk;"},
		{"chmod 1777 sdk/lib", "", "any user can write to DIR/sdk/lib"},
		{"chmod 1777 extra", "LD_LIBRARY_PATH=DIR/extra/absent", "other users can create DIR/extra/absent"},
		{"chmod 777 extra", "LD_LIBRARY_PATH=/usr/lib:", "any user can write to DIR/extra"},
		{"chmod 666 extra/libb.so", "LD_PRELOAD=libc.so.6 DIR/extra/libb.so", "any user can write to DIR/extra/libb.so"},
		{"chown 61200 sdk; chown 61201 sdk/lib", "", "uid 61200 owns DIR/sdk and uid 61201 owns DIR/sdk/lib"},
		{"chmod 700 .; chown -R 61200 sdk", "", "uid 61200 owns DIR/sdk"},
	} {
		t.Run(c.change, func(t *testing.T) {
			dir := newSDK(t)
			t.Chdir(dir + "/extra")
			tools := New(dir+"/sdk/bin", []string{strings.ReplaceAll(c.env, "DIR", dir)})
			cmd, err := tools.Command(t.Context(), "gc-inventory") // The change comes after this first check.
			check(t, err)
			shell(t, dir, c.change)

			var output strings.Builder
			cmd.Stdout = &output
			runErr := Run(cmd)
			queried, queryErr := tools.Query(t.Context(), "gc-inventory")
			for i, got := range []string{output.String(), string(queried)} {
				err := []error{runErr, queryErr}[i]
				var ok bool
				switch c.want {
				case asRoot:
					ok = strings.HasPrefix(got, "0 ") && strings.HasSuffix(got, " secret x\n")
				case asOwner:
					ok = got == asOwner
				default:
					ok = got == "" && errors.Is(err, driver.ErrNotPermitted) && strings.Contains(err.Error(), "chown") &&
						strings.Contains(err.Error(), strings.ReplaceAll(c.want, "DIR", dir))
				}
				if !ok {
					t.Errorf("got %q, %v; want %q", got, err, c.want)
				}
			}
		})
	}
}

func TestMayOpen(t *testing.T) {
	dir := newSDK(t)
	shell(t, dir, "touch roots anyones owners; chmod 666 anyones; chown 61200 owners")
	tools := New(dir+"/sdk/bin", nil)
	for _, step := range [][2]string{
		{"true", "roots anyones owners"},
		{"chown -R 61200 sdk", "anyones owners"},
		{"chmod 777 sdk", ""},
	} {
		shell(t, dir, step[0])
		var got []string
		for _, name := range []string{"roots", "anyones", "owners", "absent"} {
			if tools.MayOpen(dir + "/" + name) {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != step[1] {
			t.Errorf("after %s, the tools may open %q", step[0], got)
		}
	}
}

// The test runs a copy of itself as another user, who runs root's SDK, a shared one, and root's again.
func TestCapabilitiesAreNotLent(t *testing.T) {
	if dir := os.Getenv("TEST_SDK"); dir != "" {
		for _, name := range []string{"sdk", "shared", "sdk"} {
			tools := New(dir+"/"+name+"/bin", nil)
			output, err := tools.Query(t.Context(), "gc-inventory")
			check(t, err)
			fmt.Print(strings.Fields(string(output)), tools.MayOpen(dir+"/roots"), " ")
		}
		return
	}
	dir := newSDK(t)
	self, err := os.Executable()
	check(t, err)
	shell(t, dir, `install -m 755 '`+self+`' test; touch roots
		printf '#!/bin/sh\ngrep -E "^Cap(Prm|Amb)" /proc/self/status | tr -cd 1-9\n' >sdk/bin/gc-inventory
		cp -R sdk shared; chmod 777 shared`)
	for want, capabilities := range map[string][]uintptr{
		"[22] true [] false [22] true PASS": {unix.CAP_DAC_OVERRIDE},
		"[] false [] false [] false PASS":   nil,
	} {
		cmd := exec.Command(dir+"/test", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "TEST_SDK="+dir)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61234, Gid: 61234}, AmbientCaps: capabilities}
		output, err := cmd.CombinedOutput()
		if os.IsPermission(err) {
			t.Skipf("this container does not have the capability to give: %v", err)
		}
		if !strings.HasPrefix(string(output), want) {
			t.Errorf("with %v: %v: %s", capabilities, err, output)
		}
	}
}
