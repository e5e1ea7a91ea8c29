FROM python:3.12-slim

# For a smaller image without CUDA, pass PyTorch's index of CPU builds as TORCH_INDEX.
ARG TORCH_INDEX
RUN pip install --no-cache-dir ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision

COPY . /source
RUN pip install --no-cache-dir "/source[servers]" && rm -r /source

ENV FACESTUDY_HOME=/data FACESTUDY_MODELS=/models HF_HOME=/models/hub PYTHONUNBUFFERED=1
RUN useradd --create-home facestudy && install -d -o facestudy /data /models
USER facestudy
VOLUME /data /models
EXPOSE 8000
ENTRYPOINT ["facestudy"]
CMD ["serve", "--host", "0.0.0.0"]
