package kubelet

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"example.com/gctools/driver"
	"example.com/gctools/internal/userfile"
)

// withdrawalsFile is below the kubelet's folder, which is the one place where the plugin has to write anyway. It is
// in a folder of its own because a kubelet that starts may remove the files beside its socket.
const withdrawalsFile = "gctools/withdrawn.json"

const maxWithdrawalsSize = 4 << 20

// withdrawals has an entry for each withdrawn IPU. It is saved, so that a plugin that restarts while the SDK is
// failing does not offer a broken IPU.
type withdrawals map[driver.Address]withdrawal

func loadWithdrawals(dir string) (withdrawals, error) {
	path := filepath.Join(dir, withdrawalsFile)
	text, err := userfile.Read(path, maxWithdrawalsSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var loaded withdrawals
	err = json.Unmarshal(text, &loaded)
	if err != nil {
		return nil, userfile.Errorf(path, 0, "%w", err)
	}
	return loaded, nil
}

func (w withdrawals) save(dir string) error {
	path := filepath.Join(dir, withdrawalsFile)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	text, err := json.Marshal(w)
	if err != nil {
		return err
	}
	// The messages name holders.
	return renameio.WriteFile(path, text, 0,
		renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}

// remember keeps an offer's withdrawals for the next one, and saves them if the file differs.
func (p *Plugin) remember(o *offer) error {
	current := withdrawals{}
	for _, entry := range o.ipus {
		if !entry.offered() {
			current[entry.Address] = entry.withdrawal
		}
	}
	p.unsaved = p.unsaved || !maps.Equal(current, p.withdrawn)
	p.withdrawn = current
	if !p.unsaved {
		return nil
	}
	err := current.save(p.options.Dir)
	p.unsaved = err != nil
	return err
}
