package redischeck

import (
	"context"
	"strings"

	"github.com/redis/rueidis"
	"golang.org/x/time/rate"
)

// Until the host name has moved, each new connection leads to the replica again.
const hangUpsPerSecond, hangUpsAtOnce = 10, 50

// FollowPrimary returns client with one change: when Do is told that the server has
// become a replica, it hangs up, so that the client connects anew. A managed service
// fails over by moving a host name, and open connections stay with the old primary.
func FollowPrimary(client rueidis.Client) rueidis.Client {
	if client.Mode() == rueidis.ClientModeCluster { // its nodes redirect
		return client
	}
	return follower{Client: client, hangUps: rate.NewLimiter(hangUpsPerSecond, hangUpsAtOnce)}
}

type follower struct {
	rueidis.Client
	hangUps *rate.Limiter
}

func (f follower) Do(ctx context.Context, command rueidis.Completed) rueidis.RedisResult {
	result := f.Client.Do(ctx, command)
	if isFromReplica(result.Error()) && f.hangUps.Allow() {
		// rueidis has no call that reconnects, so the server is asked to close the connection.
		// The PING then fails, in place of somebody's next command. A command with a slot
		// takes any of the client's few connections, so several refusals replace them all.
		f.DoMulti(ctx, f.B().Quit().Build().SetSlot("any"), f.B().Ping().Build())
	}
	return result
}

func isFromReplica(err error) bool {
	refusal, ok := rueidis.IsRedisErr(err)
	// Before Redis 7, the error of a script has these words in its middle.
	return ok && (strings.Contains(refusal.Error(), "READONLY ") || strings.Contains(refusal.Error(), "MASTERDOWN "))
}
