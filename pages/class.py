import streamlit as st

from ui import session
from ui.classroom import student_view, teacher_view

st.title("Class", anchor=False)
if session.workspace().is_guest:
    student_view.show()
    st.stop()

views = {
    "Join": teacher_view.joining,
    "Hand out": teacher_view.handing_out,
    "Queue": teacher_view.queue_of_runs,
    "Leaderboard": teacher_view.standings,
    "Limits and ending": teacher_view.limits_and_ending,
}
title, body = session.tabs("class", list(views))
with body:
    views[title]()
