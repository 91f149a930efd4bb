package files

import (
	"crypto/sha256"
	"os"
	"sync"
)

// Binary returns a hash of the program that is running.
var Binary = sync.OnceValues(func() ([sha256.Size]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	contents, err := os.ReadFile(path)
	return sha256.Sum256(contents), err
})
