package caller

import "context"

func lookUp(ctx context.Context, ours ends) Verdict { return askLsof(ctx, "/usr/sbin/lsof", ours) }
