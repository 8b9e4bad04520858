"""Streamlit and Plotly pieces that the pages share."""
