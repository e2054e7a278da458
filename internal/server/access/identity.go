package access

import "context"

type userKey struct{}

// WithUser notes who a request is from, so that triage can say who did it.
func WithUser(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, userKey{}, name)
}

// UserOf returns the name given to [WithUser], or nothing.
func UserOf(ctx context.Context) string {
	name, _ := ctx.Value(userKey{}).(string)
	return name
}

type clusterKey struct{}

// ClusterOf returns the only cluster that a request's token may send logs for, or "" if it needed no token.
func ClusterOf(ctx context.Context) string {
	cluster, _ := ctx.Value(clusterKey{}).(string)
	return cluster
}
