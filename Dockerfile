FROM python:3.12-slim
WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[fast,openai]" \
    && useradd --create-home groundwatch \
    && install --directory --owner groundwatch --mode 700 /data /home/groundwatch/.cache
USER groundwatch
WORKDIR /home/groundwatch
ENV GROUNDWATCH_DATA_DIR=/data
# The second keeps the local judge's model between containers.
VOLUME ["/data", "/home/groundwatch/.cache"]
EXPOSE 8787
ENTRYPOINT ["groundwatch"]
CMD ["run"]
