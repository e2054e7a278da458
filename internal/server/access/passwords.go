package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/bcrypt"
)

const (
	// maxCost is the highest bcrypt cost allowed. One check then takes about a second.
	maxCost = 14
	// After a wrong password, checks pause for this many times as long as that check took.
	pauseFactor = 4
	signInWait  = 3 * time.Second
)

var (
	errNotSignedIn = errors.New("sign in to see this")
	errSignInBusy  = errors.New("too many sign-ins at once: try again")
)

// accounts holds one version of the htpasswd file. A new version starts with no verified passwords.
type accounts struct {
	byName map[string]*account
	// decoy is checked for an unknown name, which then takes as long as a known one.
	decoy []byte
	key   []byte
}

type account struct {
	hash []byte
	// verified is a keyed digest of the right password, which spares later requests bcrypt.
	verified atomic.Pointer[[]byte]
}

func parseAccounts(contents [][]byte) (*accounts, error) {
	all := &accounts{byName: map[string]*account{}, key: []byte(rand.Text())}
	for number, line := range entries(contents[0]) {
		name, hash, _ := strings.Cut(line, ":")
		cost, err := bcrypt.Cost([]byte(hash))
		switch {
		case err != nil || !isUserName(name):
			return nil, fmt.Errorf("line %d: want a name, a colon and a bcrypt hash, as from htpasswd -nB", number)
		case cost > maxCost:
			return nil, fmt.Errorf("line %d: want a bcrypt cost of at most %d", number, maxCost)
		case all.byName[name] != nil:
			return nil, fmt.Errorf("line %d: an earlier line has the same name", number)
		}
		all.byName[name], all.decoy = &account{hash: []byte(hash)}, []byte(hash)
	}
	if len(all.byName) == 0 {
		return nil, errors.New("the file holds no user")
	}
	return all, nil
}

func (a *account) remembers(digest []byte) bool {
	if a == nil {
		return false
	}
	verified := a.verified.Load()
	return verified != nil && hmac.Equal(*verified, digest)
}

// checkPassword runs one bcrypt at a time, so that guessing costs a fifth of a core at most.
func (g *Guard) checkPassword(ctx context.Context, name, password string) error {
	all := g.accounts.current.Load()
	mac := hmac.New(sha256.New, all.key)
	mac.Write([]byte(password))
	user, digest := all.byName[name], mac.Sum(nil)
	if user.remembers(digest) {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, signInWait)
	defer cancel()
	select {
	case g.hashing <- struct{}{}:
	case <-ctx.Done():
		return errSignInBusy
	}
	var pause time.Duration
	defer func() { time.AfterFunc(pause, func() { <-g.hashing }) }()
	if user.remembers(digest) { // A browser asks for several things at once.
		return nil
	}
	hash, started := all.decoy, time.Now()
	if user != nil {
		hash = user.hash
	}
	if bcrypt.CompareHashAndPassword(hash, []byte(password)) != nil || user == nil {
		pause = pauseFactor * time.Since(started)
		return errNotSignedIn
	}
	user.verified.Store(&digest)
	return nil
}
