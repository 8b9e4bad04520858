# A public demo: see docs/hosting.md.
FROM python:3.11-slim
WORKDIR /app
COPY requirements.txt .
RUN python -m pip install --no-cache-dir -r requirements.txt
COPY app.py .
COPY .streamlit .streamlit
COPY assets assets
COPY classifier classifier
COPY pages pages
COPY ui ui
RUN useradd --create-home --uid 1000 demo && install -d -o demo /data
USER demo
ENV CNN_WORKBENCH_HOME=/data PORT=8501
EXPOSE 8501
HEALTHCHECK CMD python -c "import os, requests; requests.get(f'http://127.0.0.1:{os.environ[\"PORT\"]}/_stcore/health').raise_for_status()"
CMD exec python -m classifier app --share --no-code --no-browser --port "$PORT"
