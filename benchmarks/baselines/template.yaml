AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: The two usual ways to write a forwarder, for `make bench` to build. Never deployed.

Globals:
  Function: {Runtime: python3.13, Handler: app.handler}

Resources:
  Sequential:
    Type: AWS::Serverless::Function
    Properties: {CodeUri: sequential}
  Concurrent:
    Type: AWS::Serverless::Function
    Properties: {CodeUri: concurrent}
