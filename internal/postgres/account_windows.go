package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// account is the current user. PostgreSQL refuses to run with an administrator's
// rights, so its programs get a token without them.
type account struct{ token windows.Token }

func serverAccount(home) (account, error) {
	token, err := ordinaryToken()
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL does not run with an administrator's rights, and they cannot be dropped (%w): "+
			"use a terminal that was not opened as administrator, or set DATABASE_URL", err)
	}
	return account{token: token}, nil
}

var createRestrictedToken = windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken")

// ordinaryToken is this process's token without privileges, and without the two
// groups that PostgreSQL looks for. It is kept until the process ends.
var ordinaryToken = sync.OnceValues(func() (windows.Token, error) {
	// The new token's handle gets the same rights, which grantToUser needs.
	const rights = windows.TOKEN_DUPLICATE | windows.TOKEN_ASSIGN_PRIMARY | windows.TOKEN_QUERY |
		windows.TOKEN_ADJUST_DEFAULT | windows.WRITE_DAC
	var own windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), rights, &own); err != nil {
		return 0, err
	}
	defer own.Close()

	var dropped []windows.SIDAndAttributes
	for _, group := range []windows.WELL_KNOWN_SID_TYPE{windows.WinBuiltinAdministratorsSid, windows.WinBuiltinPowerUsersSid} {
		sid, err := windows.CreateWellKnownSid(group)
		if err != nil {
			return 0, err
		}
		dropped = append(dropped, windows.SIDAndAttributes{Sid: sid})
	}
	const disableMaxPrivilege = 1
	var token windows.Token
	succeeded, _, err := createRestrictedToken.Call(uintptr(own), disableMaxPrivilege,
		uintptr(len(dropped)), uintptr(unsafe.Pointer(&dropped[0])), 0, 0, 0, 0, uintptr(unsafe.Pointer(&token)))
	if succeeded == 0 {
		return 0, err
	}
	if err := grantToUser(token); err != nil {
		return 0, errors.Join(err, token.Close())
	}
	return token, nil
})

// grantToUser opens a token, and what is made under it, to its user. An elevated
// token may admit only administrators, and initdb could then not read its own.
func grantToUser(token windows.Token) error {
	list, err := userOnlyList(token, "")
	if err != nil {
		return err
	}
	// TOKEN_DEFAULT_DACL is a struct of one pointer.
	err = windows.SetTokenInformation(token, windows.TokenDefaultDacl, (*byte)(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)))
	if err != nil {
		return err
	}
	return windows.SetSecurityInfo(windows.Handle(token), windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

// userOnlyList admits a token's user and the system. The flags say how it is inherited.
func userOnlyList(token windows.Token, flags string) (*windows.ACL, error) {
	user, err := token.GetTokenUser()
	if err != nil {
		return nil, err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("D:(A;%[1]s;GA;;;SY)(A;%[1]s;GA;;;%[2]s)", flags, user.User.Sid))
	if err != nil {
		return nil, err
	}
	list, _, err := descriptor.DACL()
	return list, err
}

func (account) borrowed() bool { return false }

// own opens a folder to the user, who may have made it as a member of the administrators.
func (a account) own(dir string) error {
	list, err := userOnlyList(a.token, "OICI")
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

func (home) adopt(string) error { return nil }

func (a account) attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Token: syscall.Token(a.token)}
}

func (account) share(_ *exec.Cmd, dir string) (string, error) { return dir, nil }

func homeMode() os.FileMode { return 0o700 }

func downloadFolder() (string, error) { return os.UserCacheDir() }

// socketFolder returns none, which makes the server listen on loopback.
func socketFolder(home, account, string) (string, error) { return "", nil }
