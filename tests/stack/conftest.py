import pytest

from tests.support.project import copy_project, run

CRON = 'version: 1\ncron:\n - name: "report"\n   url: "/sqs/"\n   schedule: "0 2 * * *"\n'


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("project"), CRON)
    run("sam", "build", cwd=project)
    return project
