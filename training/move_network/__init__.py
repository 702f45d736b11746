"""The recipe of the move network: positions, KataGo labels, the trunk and the point-loss head."""
