import streamlit as st

from ui import session
from ui.classroom import student_view, teacher_view
from ui.classroom.state import ClassTab

st.title("Class", anchor=False)
if session.workspace().is_guest:
    student_view.show()
    st.stop()

views = {
    ClassTab.JOIN: teacher_view.joining,
    ClassTab.HAND_OUT: teacher_view.handing_out,
    ClassTab.QUEUE: teacher_view.queue_of_runs,
    ClassTab.LEADERBOARD: teacher_view.standings,
    ClassTab.LIMITS_AND_ENDING: teacher_view.limits_and_ending,
}
tab, body = session.tabs(list(views))
with body:
    views[tab]()
