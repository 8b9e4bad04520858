"""What the Class page remembers."""

from ui import session


class ClassTab(session.Tab):
    JOIN = "Join"
    HAND_OUT = "Hand out"
    HOMEWORK = "Homework"
    QUEUE = "Queue"
    LEADERBOARD = "Leaderboard"
    LIMITS_AND_ENDING = "Limits and ending"
