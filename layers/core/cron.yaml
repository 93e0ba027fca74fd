# Periodic tasks. Replace this file with the cron.yaml of your Beanstalk worker, and deploy with
# PeriodicTasks=true. Times are UTC. `sqsd-lambda cron layers/core/cron.yaml` shows the next runs.
version: 1
cron:
#  - name: nightly-report
#    url: /tasks/report
#    schedule: "0 2 * * *"
