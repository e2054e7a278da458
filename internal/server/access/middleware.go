package access

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/server/respond"
)

const (
	maxUserName = 256

	foreignHost = "this server does not go by the name in the Host header: give that address to --external-url"
	crossSite   = "a page on another site cannot send this request"
)

// Shippers guards a route that takes logs. loopback tells whether the server listens on loopback,
// and writeError writes a refusal in the format of the route.
func (g *Guard) Shippers(loopback bool, writeError func(w http.ResponseWriter, r *http.Request, status int, cause string)) func(http.Handler) http.Handler {
	sameSite := http.NewCrossOriginProtection()
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			refuse := func(status int, cause string) {
				g.logger.Warn("refused logs", zap.Int("status", status), zap.String("from", r.RemoteAddr), zap.String("error", cause))
				writeError(w, r, status, cause)
			}
			switch {
			case sameSite.Check(r) != nil:
				refuse(http.StatusForbidden, crossSite)
			case g.tokens != nil:
				if cluster := g.tokens.current.Load().clusterOf(bearerToken(r)); cluster != "" {
					next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), clusterKey{}, cluster)))
					return
				}
				w.Header().Set("WWW-Authenticate", `Bearer realm="loopwatch"`)
				refuse(http.StatusUnauthorized, "want a known ingest token in the Authorization header")
			case loopback && g.isForeign(r.Host):
				refuse(http.StatusForbidden, foreignHost)
			default:
				next.ServeHTTP(w, r)
			}
		})
	}
}

// Anyone guards a route that needs no credentials. It refuses only DNS rebinding, in which a web
// page points its own host name at loopback.
func (g *Guard) Anyone(loopback bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if loopback && g.isForeign(r.Host) {
				respond.Error(w, http.StatusForbidden, foreignHost)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

// People guards the pages and the API, and notes who is signed in.
func (g *Guard) People(loopback bool) func(http.Handler) http.Handler {
	// After DNS rebinding a page still knows no password, but it can set the header of a proxy.
	checkHost := g.Anyone(loopback && (g.accounts == nil || g.options.ProxyUserHeader != ""))
	return func(next http.Handler) http.Handler {
		return checkHost(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch name, err := g.signIn(r); {
			case err == nil:
				next.ServeHTTP(w, r.WithContext(WithUser(r.Context(), name)))
			case errors.Is(err, errSignInBusy):
				w.Header().Set("Retry-After", "1")
				respond.Error(w, http.StatusTooManyRequests, err.Error())
			default:
				if g.accounts != nil {
					w.Header().Set("WWW-Authenticate", `Basic realm="loopwatch", charset="UTF-8"`)
				}
				respond.Error(w, http.StatusUnauthorized, err.Error())
			}
		}))
	}
}

// SameSite refuses a change that a browser sends from another site's page.
func SameSite(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		respond.Error(w, http.StatusForbidden, crossSite)
	}))
	return protection.Handler(next)
}

func (g *Guard) signIn(r *http.Request) (name string, err error) {
	if !g.options.signsIn() {
		return "", nil
	}
	// Of two values, one may be the client's own, which the proxy failed to remove.
	if names := r.Header.Values(g.options.ProxyUserHeader); len(names) == 1 && isUserName(names[0]) && g.isProxy(r.RemoteAddr) {
		return names[0], nil
	}
	name, password, given := r.BasicAuth()
	if !given || g.accounts == nil {
		return "", errNotSignedIn
	}
	if err = g.checkPassword(r.Context(), name, password); errors.Is(err, errNotSignedIn) {
		// The name is not logged, since it may be a password typed in the wrong field.
		g.logger.Warn("refused a sign-in", zap.String("from", r.RemoteAddr))
	}
	return name, err
}

func (g *Guard) isProxy(remote string) bool {
	peer, err := netip.ParseAddrPort(remote)
	return err == nil && slices.ContainsFunc(g.options.TrustedProxies, func(proxies netip.Prefix) bool {
		return proxies.Contains(peer.Addr().Unmap().WithZone(""))
	})
}

func isUserName(name string) bool {
	return name != "" && len(name) <= maxUserName && utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// isForeign reports whether a Host header holds a name that a stranger could point at loopback.
// Nobody can register a name under .localhost, or under .internal, which Docker uses.
func (g *Guard) isForeign(header string) bool {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: header}).Hostname()), ".")
	ours := host == "" || host == "localhost" || net.ParseIP(host) != nil ||
		strings.HasSuffix(host, ".localhost") || strings.HasSuffix(host, ".internal") ||
		strings.EqualFold(host, strings.TrimSuffix(g.externalHost, "."))
	return !ours && !g.options.AllowUnauthenticated
}
