import streamlit as st

from ui import session
from ui.classroom import homework_view, student_view, teacher_view
from ui.classroom.state import ClassTab

st.title("Class", anchor=False)
if session.workspace().is_guest:
    student_view.show()
    st.stop()

views = {
    ClassTab.JOIN: teacher_view.joining,
    ClassTab.HAND_OUT: teacher_view.handing_out,
    ClassTab.HOMEWORK: homework_view.forms,
    ClassTab.QUEUE: teacher_view.queue_of_runs,
    ClassTab.LEADERBOARD: homework_view.leaderboards,
    ClassTab.LIMITS_AND_ENDING: teacher_view.limits_and_ending,
}
tab, body = session.tabs(list(views))
with body:
    views[tab]()
